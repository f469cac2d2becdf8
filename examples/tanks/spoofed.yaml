name: The learned controller, with a spoofed sensor
plant: {fmu: tanks}
controller:
  command: [/usr/bin/python3, learned.py, weights.json]
  sensors: [level, setpoint]
step: 4s
duration: 40m
references: {setpoint: 6}
faults:
  - {kind: spoof, sensor: level, value: 3, from: 10m, until: 30m}
requirements:
  no-overflow: always (lower < 9.5)
  nothing-spilled: always (spilled <= 0)
