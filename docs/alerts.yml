# Example rules for Prometheus. They expect every process to be scraped in a job named `carryover`.
groups:
  - name: carryover
    rules:
      - alert: CarryoverProcessDown
        expr: up{job="carryover"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} does not answer.'

      - alert: CarryoverDatabaseAway
        expr: carryover_database_up == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: '{{ $labels.instance }} gets no answer from Postgres.'

      - alert: CarryoverNoWorker
        expr: absent(carryover_queue_up == 1)
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No worker reaches the queue. Jobs wait in the outbox, and hosted sessions stand still.

      - alert: CarryoverRequestsFailing
        expr: >
          sum(rate(carryover_http_requests_total{status=~"5..", route!="/readyz"}[5m]))
            / sum(rate(carryover_http_requests_total{route!~"/healthz|/readyz|/metrics"}[5m])) > 0.02
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of requests fail.'

      - alert: CarryoverAttachSlow
        expr: >
          histogram_quantile(0.95,
            sum by (le) (rate(carryover_http_request_duration_seconds_bucket{route="/v1/sessions/attach"}[10m]))) > 1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Attaching is slow, so agents may start with no briefing.

      - alert: CarryoverPoolExhausted
        expr: min_over_time(carryover_pool_waiting_transactions[5m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Transactions keep waiting for a connection on {{ $labels.instance }}.'

      - alert: CarryoverEventLoopSlow
        expr: nodejs_eventloop_lag_p99_seconds{job="carryover"} > 0.25
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.instance }} is short of processor time. Add a process.'

      - alert: CarryoverQueueBehind
        expr: max(carryover_queue_age_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'Jobs wait {{ $value | humanizeDuration }} for a worker. Add one.'

      - alert: CarryoverOutboxBehind
        expr: max by (kind) (carryover_outbox_lag_seconds) > 600
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: 'A {{ $labels.kind }} job is {{ $value | humanizeDuration }} late. Run `carryover admin jobs list --waiting`.'

      - alert: CarryoverJobsFailing
        expr: max by (kind) (carryover_outbox_failing_jobs) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.kind }} jobs keep failing. Run `carryover admin jobs list`.'

      - alert: CarryoverLeasesOverdue
        expr: max by (kind) (carryover_leases_overdue{kind!="admission"}) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'No worker has taken over a {{ $labels.kind }} whose lease ran out.'

      - alert: CarryoverLinksBehind
        expr: max(carryover_link_lag_seconds) > 1800
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'A link has waited {{ $value | humanizeDuration }} for its run.'

      - alert: CarryoverMaintenanceLeftOn
        expr: max(carryover_maintenance_active) == 1
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: No session can be created or resumed. `carryover admin maintenance off` lowers the barrier.
