# An attack detector that was tested on one water treatment testbed. It grades weak.
claim: The detector works on other plants
needs: [coverage, transfer]
declared:
  controllability: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
  observability: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
  containment: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
  network: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
  injection: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
  integration: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
  fidelity: {grade: moderate, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
  plant: {grade: moderate, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
  transfer: {grade: weak, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
  coverage: {grade: weak, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, SWaT case"}
