name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      # The tests install Postgres 15 and 18, pgvector and Redis with the conda that the runner comes with.
      - run: echo "$CONDA/condabin" >> "$GITHUB_PATH"
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - name: Make the secrets
        run: |
          for name in POSTGRES_PASSWORD CARRYOVER_DATABASE_PASSWORD CARRYOVER_SECRET_KEY; do
            echo "$name=$(openssl rand -hex 32)"
          done > .env
          echo CARRYOVER_PUBLIC_URL=http://127.0.0.1:7420 >> .env
      - run: docker compose build
      - run: docker compose up --wait
      - name: Make a member, and write as them through nginx
        run: |
          docker compose exec -T api carryover admin tenant create acme
          key=$(docker compose exec -T api carryover admin key create --tenant acme --user admin@acme.example --role admin --json | jq -r .key)
          curl --fail-with-body -H "authorization: Bearer $key" --json '{"name": "notes"}' http://127.0.0.1:7420/v1/memory_stores
      - if: failure()
        run: docker compose logs
