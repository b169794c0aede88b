# Recording rules for pmtop --prometheus; docs/fleets.md describes the series.
#
# Sums are divided, never averaged, and only within one mode (all, user or kernel).
# "> 0" leaves no series where there is nothing to divide by.
groups:
  - name: pmtop-instance
    rules:
      - record: instance:pmtop_ipc:rate5m
        expr: |
          sum by (job, instance, mode) (rate(pmtop_cpu_events_total{role="instructions"}[5m]))
          / (sum by (job, instance, mode) (rate(pmtop_cpu_events_total{role="cycles"}[5m])) > 0)
      - record: instance:pmtop_ghz:rate5m
        expr: |
          sum by (job, instance, mode) (rate(pmtop_cpu_events_total{role="cycles"}[5m]))
          / (sum by (job, instance, mode) (rate(pmtop_cpu_covered_seconds_total{role="cycles"}[5m])) > 0) / 1e9
      - record: instance:pmtop_cache_miss_ratio:rate5m
        expr: |
          sum by (job, instance, mode) (rate(pmtop_cpu_events_total{role="cache_misses"}[5m]))
          / (sum by (job, instance, mode) (rate(pmtop_cpu_events_total{role="cache_references"}[5m])) > 0)
      - record: instance:pmtop_running_ratio:rate5m
        expr: |
          sum by (job, instance, mode) (rate(pmtop_cpu_running_seconds_total{role="cycles"}[5m]))
          / (sum by (job, instance, mode) (rate(pmtop_cpu_enabled_seconds_total{role="cycles"}[5m])) > 0)
  - name: pmtop-cgroup
    rules:
      - record: cgroup:pmtop_ipc:rate5m
        expr: |
          sum by (job, instance, cgroup, name, mode) (rate(pmtop_cgroup_events_total{role="instructions"}[5m]))
          / (sum by (job, instance, cgroup, name, mode) (rate(pmtop_cgroup_events_total{role="cycles"}[5m])) > 0)
      - record: cgroup:pmtop_ghz:rate5m
        expr: |
          sum by (job, instance, cgroup, name, mode) (rate(pmtop_cgroup_events_total{role="cycles"}[5m]))
          / (sum by (job, instance, cgroup, name, mode) (rate(pmtop_cgroup_covered_seconds_total{role="cycles"}[5m])) > 0) / 1e9
      - record: cgroup:pmtop_cache_miss_ratio:rate5m
        expr: |
          sum by (job, instance, cgroup, name, mode) (rate(pmtop_cgroup_events_total{role="cache_misses"}[5m]))
          / (sum by (job, instance, cgroup, name, mode) (rate(pmtop_cgroup_events_total{role="cache_references"}[5m])) > 0)
      - record: cgroup:pmtop_running_ratio:rate5m
        expr: |
          sum by (job, instance, cgroup, name, mode) (rate(pmtop_cgroup_running_seconds_total{role="cycles"}[5m]))
          / (sum by (job, instance, cgroup, name, mode) (rate(pmtop_cgroup_enabled_seconds_total{role="cycles"}[5m])) > 0)
  - name: pmtop-alerts
    rules:
      - alert: PmtopStale
        expr: time() - pmtop_timestamp_seconds > 300
        annotations:
          summary: pmtop has stopped updating its file on {{ $labels.instance }}.
