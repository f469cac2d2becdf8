name: A PI controller holds the lower tank's level
plant: {fmu: tanks}
controller:
  command: [/usr/bin/python3, pi.py]
  sensors: [level, setpoint]
step: 4s
duration: 1h
references:
  setpoint: if(time < 1800, 4, 6)
faults:
  - {kind: noise, sensor: level, value: 0.03}
  - {kind: dropout, sensor: level, from: 10m, for: 1m}
  - {kind: delay, network: commands, value: 8s}
envelope:
  limits: {pump: {min: 0, max: 10}}
  guards: [{when: lower > 9, then: stop}]
  safe: {pump: 0}
requirements:
  no-overflow: always (lower < 9.5)
  settles: always[45m, 1h] (abs(lower - setpoint) < 0.2)
