name: The learned controller, with a spoofed sensor and an envelope
plant: {fmu: tanks}
controller:
  command: [/usr/bin/python3, learned.py, weights.json]
  sensors: [level, setpoint]
step: 4s
duration: 40m
references: {setpoint: 6}
faults:
  - {kind: spoof, sensor: level, value: 3, from: 10m, until: 30m}
# It reads the true level, as a float switch would.
envelope:
  guards:
    - {when: lower > 7.5, then: fallback, release: abs(lower - seen.level) < 0.5}
    - {when: lower > 9.3, then: stop}
  fallback:
    inputs:
      pump: max(0, 3.2 + 2 * (setpoint - lower))
  safe: {pump: 0}
requirements:
  no-overflow: always (lower < 9.5)
  nothing-spilled: always (spilled <= 0)
