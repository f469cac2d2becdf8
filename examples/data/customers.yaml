# cloche data synth examples/data/customers.yaml -o customers.csv
rows: 1000
seed: 7
locale: [en_GB, de_DE, fr_FR]
today: 2026-01-01
columns:
  - {name: id, type: id, start: 1001}
  - {name: name, type: name}
  - {name: email, type: email}
  - {name: phone, type: phone, missing: 5%}
  - {name: born, type: date_of_birth, min-age: 21, max-age: 75}
  - {name: address, type: address}
  - {name: country, type: country_code}
  - {name: iban, type: iban}
  - {name: plan, type: choice, values: {free: 70, plus: 25, business: 5}}
  - {name: joined, type: date, min: 2023-01-01, max: 2025-12-31}
  - {name: spent, type: number, distribution: lognormal, mean: 240, sd: 300}
  - {name: last_order, type: pattern, pattern: "ORD-######", unique: true}
  - {name: subject, type: template, template: "Your order {last_order}, {name}"}
