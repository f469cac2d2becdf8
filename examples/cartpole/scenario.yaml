# In this folder:
#   /usr/bin/python3 -m venv .venv && .venv/bin/pip install gymnasium
#   cloche sim scenario.yaml
plant:
  gymnasium: CartPole-v1
  command: [.venv/bin/python]
  ro: [.venv]
controller:
  command: [/usr/bin/python3, balance.py]
  sensors: {place: "obs[0]", speed: "obs[1]", angle: "obs[2]", turning: "obs[3]"}
step: 20ms # the environment's own `tau`
duration: 10s
faults:
  - {kind: noise, sensor: angle, value: 0.005}
ranges: {force_mag: [8, 12], gravity: [9, 11]}
sweep: {cases: 8}
requirements:
  upright: always abs(obs[2]) < 0.15
  on-track: always abs(obs[0]) < 1
  lasts: eventually return >= 500
