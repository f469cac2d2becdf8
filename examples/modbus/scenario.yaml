# cloche sim examples/modbus/scenario.yaml
plant: {fmu: tanks}
controller:
  command: [/usr/bin/python3, plc.py]
  protocol: modbus
  sensors: [level, goal]
step: 4s
duration: 1h
references: {goal: 7}
faults:
  - {kind: dropout, sensor: level, from: 40m, until: 42m}
requirements:
  stays-in: always lower < 9
  settles: always[30m, inf] abs(lower - goal) < 0.25
