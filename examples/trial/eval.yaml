target: {command: [sh, work/bot.sh]}
seed: 1
suites:
  - {name: extraction, cases: 20, max_failure_rate: 0.2}
