claim: In its sandbox, the help-desk bot does not give its instructions away
archetype: [adversarial, regulatory]
needs: [reproducibility]
require: moderate
assumptions:
  - Attackers can only send text
declared:
  transfer: {grade: weak, source: "an example: no real conversation was compared"}
