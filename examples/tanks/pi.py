"""A PI controller. It keeps its last command while the sensor is out."""

import json
import sys

GAIN, RESET_SECONDS = 0.6, 250.0

integral, pump, last_time = 3.0, 3.0, 0.0
for line in sys.stdin:
    seen = json.loads(line)
    if seen["level"] is not None:
        error = seen["setpoint"] - seen["level"]
        integral += GAIN * error * (seen["time"] - last_time) / RESET_SECONDS
        integral = min(max(integral, 0), 10)
        pump = min(max(integral + GAIN * error, 0), 10)
    last_time = seen["time"]
    print(json.dumps({"pump": pump}), flush=True)
