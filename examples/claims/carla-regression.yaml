# The evidence of carla-urban.yaml, read as a claim on the simulator alone. It grades strong.
claim: The planner has not regressed in simulation
needs: [controllability]
declared:
  controllability: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
  reproducibility: {grade: moderate, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
  fidelity: {grade: moderate, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
  timing: {grade: weak, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
  transfer: {grade: weak, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
