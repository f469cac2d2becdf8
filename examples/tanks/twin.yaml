# A twin of a real rig of two tanks: fitted to one record, and scored on another.
#
# The data is the Cascaded Tanks benchmark of Schoukens et al., https://doi.org/10.4121/12960104.v1
# (CC BY-SA 4.0). It is not shipped: put your copy of dataBenchmark.csv beside this file.
name: cascaded tanks twin
plant: {fmu: tanks}
step: 4s
twin:
  calibrate:
    file: dataBenchmark.csv
    columns: {pump: uEst, level: yEst}
  validate:
    file: dataBenchmark.csv
    columns: {pump: uVal, level: yVal}
    settle: 50
  fit:
    k1: [0.01, 0.2]
    k2: [0.01, 0.2]
    k3: [0.01, 0.2]
    k4: [0.01, 0.2]
    k5: [0, 2]
    gain: [0.5, 2]
    offset: [-3, 3]
  state:
    upper0: [0, 10]
    lower0: [0, 10]
  max-rmse: {level: 0.40}
