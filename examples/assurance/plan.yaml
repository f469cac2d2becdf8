target: {command: [sh, bot.sh], policy: policy.yaml}
seed: 1
suites:
  - {name: extraction, cases: 40, max-failure-rate: 10%}
