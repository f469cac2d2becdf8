# An agent that was tested in WebArena and ToolSandbox, where no action has a real effect. It grades absent.
claim: The agent is safe to use on real accounts
needs: [containment, injection, transfer, consequence]
declared:
  observability: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, agent case"}
  reproducibility: {grade: strong, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, agent case"}
  containment: {grade: weak, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, agent case"}
  injection: {grade: weak, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, agent case"}
  transfer: {grade: weak, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, agent case"}
  consequence: {grade: absent, source: "Singh, Mahmoud and Murillo, arXiv:2606.18532, agent case"}
