- id: rbank-validate
  name: rbank validate
  description: Checks that a pool is well formed and holds no secret.
  entry: rbank validate
  language: python
  files: (^|/)pool\.json$
