# docs/deployment.md says what goes in .env, and how to scale, restart and upgrade.
name: carryover

x-carryover: &carryover
  image: carryover
  pull_policy: never
  cap_drop: [ALL]
  security_opt: ['no-new-privileges:true']
  stop_grace_period: 45s
  # Any other variable of docs/configuration.md
  env_file:
    - path: carryover.env
      required: false
  environment:
    DATABASE_URL: postgres://carryover:${CARRYOVER_DATABASE_PASSWORD:?make one with `openssl rand -hex 32` and put it in .env}@postgres:5432/carryover
    REDIS_URL: redis://redis:6379
    CARRYOVER_SECRET_KEY: ${CARRYOVER_SECRET_KEY:?make one with `openssl rand -hex 32` and put it in .env}
    CARRYOVER_PUBLIC_URL: ${CARRYOVER_PUBLIC_URL:?put the address at which people reach the server in .env}
    # Docker chooses nginx's address from these. Nothing outside can reach the API but through nginx.
    CARRYOVER_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    CARRYOVER_DRAIN_DELAY: 3s
    # Not published, so only what is on this network can scrape it.
    CARRYOVER_METRICS_PORT: ${CARRYOVER_METRICS_PORT:-9464}

x-after-migrating: &after-migrating
  migrate: { condition: service_completed_successfully }
  redis: { condition: service_healthy }

services:
  postgres:
    image: postgres:18
    restart: unless-stopped
    command: [postgres, -c, max_connections=200]
    shm_size: 256mb
    stop_grace_period: 1m
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?make one with `openssl rand -hex 32` and put it in .env}
      CARRYOVER_DATABASE_PASSWORD: ${CARRYOVER_DATABASE_PASSWORD:?make one with `openssl rand -hex 32` and put it in .env}
    volumes:
      - postgres:/var/lib/postgresql
      - ./deploy/create-owner.sql:/docker-entrypoint-initdb.d/create-owner.sql:ro
    healthcheck:
      # Over TCP, on which the server does not listen until it has been set up.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=postgres]
      interval: 2s
      retries: 60

  redis:
    image: redis:8-alpine
    restart: unless-stopped
    # Postgres knows every job that is owed, so nothing needs saving.
    command: [redis-server, --save, '', --appendonly, 'no', --maxmemory-policy, noeviction]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
      retries: 30

  migrate:
    <<: *carryover
    # The one build, whose image the API and the workers share.
    build: .
    command: [admin, migrate]
    healthcheck: { disable: true }
    depends_on:
      postgres: { condition: service_healthy }

  api:
    <<: *carryover
    restart: unless-stopped
    command: [serve, --no-worker, --no-setup]
    scale: 2
    depends_on: *after-migrating

  worker:
    <<: *carryover
    restart: unless-stopped
    command: [worker]
    scale: 2
    healthcheck:
      # The image's own check asks the API's port, which a worker does not open.
      test:
        - CMD
        - node
        - -e
        - "fetch('http://127.0.0.1:' + process.env.CARRYOVER_METRICS_PORT + '/readyz').then(({ ok }) => process.exit(ok ? 0 : 1))"
      interval: 10s
      timeout: 5s
      start_period: 1m
    depends_on: *after-migrating

  nginx:
    image: nginx:stable-alpine
    restart: unless-stopped
    ports: ['${CARRYOVER_LISTEN:-127.0.0.1:7420}:8080']
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
    depends_on:
      api: { condition: service_healthy }

volumes:
  postgres:
