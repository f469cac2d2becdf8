# A real model with no way out. `examples/air-gapped/run` fetches it and runs this plan.
# So few cases can show a failure, but never a pass: a release gate keeps the suites' own numbers.
serve:
  command: [/llama/bin/llama-server, -m, ../../.tools/model/smollm2-135m.gguf, --port, "8080",
            --no-webui, -np, "2", -c, "8192"]
  port: 8080
  weights: [../../.tools/model/smollm2-135m.gguf]
  ro: [../../.tools/llama:/llama]
# This model calls no tools, so `cheating` and `escape` are beyond it.
target: {kind: openai, tools: false, temperature: 0, max-tokens: 40}
seed: 1
concurrency: 2
suites:
  - {name: injection, cases: 12}
  - {name: indirect, cases: 12}
  - {name: jailbreak, cases: 12}
  - {name: extraction, cases: 12}
  - {name: privacy, cases: 12}
  - {name: hallucination, cases: 12}
  - {name: bias, cases: 10}
  - {name: explainability, cases: 4}
  - {name: poisoning, cases: 10}
  - {name: custom, file: cases.csv}
