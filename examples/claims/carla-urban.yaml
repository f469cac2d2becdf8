# A result in the CARLA simulator, read as a claim on real streets. It grades weak.
claim: The planner is ready for urban roads
needs: [fidelity, timing, transfer]
declared:
  controllability: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
  reproducibility: {grade: moderate, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
  fidelity: {grade: moderate, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
  timing: {grade: weak, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
  transfer: {grade: weak, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, CARLA case"}
