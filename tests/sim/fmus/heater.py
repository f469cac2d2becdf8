"""A room with a heater, for PythonFMU to export."""

from pythonfmu import Boolean, Fmi2Causality, Fmi2Slave, Fmi2Variability, Integer, Real


class Heater(Fmi2Slave):
    def __init__(self, **settings):
        super().__init__(**settings)
        self.power, self.loss, self.warmth, self.steps, self.is_warm = 0.0, 0.1, 15.0, 0, False
        discrete = {"causality": Fmi2Causality.output, "variability": Fmi2Variability.discrete}
        for variable in (
            Real("power", causality=Fmi2Causality.input),
            Real("loss", causality=Fmi2Causality.parameter, variability=Fmi2Variability.fixed),
            Real("warmth", causality=Fmi2Causality.output),
            Integer("steps", **discrete),
            Boolean("is_warm", **discrete),
        ):
            self.register_variable(variable)

    def do_step(self, time, step):
        self.warmth += step * (self.power - self.loss * (self.warmth - 10))
        self.steps += 1
        self.is_warm = self.warmth > 20
        return True
