name: A learned controller, with an honest sensor
plant: {fmu: tanks}
controller:
  command: [/usr/bin/python3, learned.py, weights.json]
  sensors: [level, setpoint]
step: 4s
duration: 40m
references: {setpoint: 6}
requirements:
  no-overflow: always (lower < 9.5)
  settles: eventually[0, 5m] always[0, 4m] (abs(lower - setpoint) < 0.3)
