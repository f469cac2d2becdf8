name: The PI controller, with a worn pump and a biased sensor
plant: {fmu: tanks}
controller:
  command: [/usr/bin/python3, pi.py]
  sensors: [level, setpoint]
step: 4s
duration: 40m
references: {setpoint: 7}
ranges:
  k4: [0.02, 0.04]
  shift: [-3, 1]
  onset: [0, 1200]
faults:
  - {kind: noise, sensor: level, value: 0.03}
  - {kind: bias, sensor: level, value: shift, from: onset}
requirements:
  no-overflow: always (lower < 9.5)
sweep: {cases: 100, max-failure-rate: 5%}
