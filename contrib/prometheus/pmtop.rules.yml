# Recording rules and alerts for pmtop --prometheus; docs/formats.md describes the series.
#
# Each count is divided by the time that it covers before it enters a ratio, since one event of a
# pair may lose its counter for a while. Ratios stay within one mode (all, user or kernel).
# "> 0" leaves no series where there is nothing to divide by.
groups:
  - name: pmtop-instance
    rules:
      - record: instance:pmtop_events:rate5m
        expr: |
          sum by (job, instance, role, mode) (rate(pmtop_target_events_total{role!=""}[5m]))
          / (sum by (job, instance, role, mode) (rate(pmtop_target_covered_seconds_total{role!=""}[5m])) > 0)
      - record: instance:pmtop_ipc:rate5m
        expr: |
          instance:pmtop_events:rate5m{role="instructions"}
          / ignoring (role) (instance:pmtop_events:rate5m{role="cycles"} > 0)
      - record: instance:pmtop_ghz:rate5m
        expr: sum without (role) (instance:pmtop_events:rate5m{role="cycles"}) / 1e9
      - record: instance:pmtop_cache_miss_ratio:rate5m
        expr: |
          instance:pmtop_events:rate5m{role="cache_misses"}
          / ignoring (role) (instance:pmtop_events:rate5m{role="cache_references"} > 0)
      - record: instance:pmtop_running_ratio:rate5m
        expr: |
          min by (job, instance) (
            rate(pmtop_target_running_seconds_total[5m]) / (rate(pmtop_target_enabled_seconds_total[5m]) > 0))
  - name: pmtop-cgroup
    rules:
      - record: cgroup:pmtop_events:rate5m
        expr: |
          sum by (job, instance, cgroup, name, role, mode) (rate(pmtop_cgroup_events_total{role!=""}[5m]))
          / (sum by (job, instance, cgroup, name, role, mode) (rate(pmtop_cgroup_covered_seconds_total{role!=""}[5m])) > 0)
      - record: cgroup:pmtop_ipc:rate5m
        expr: |
          cgroup:pmtop_events:rate5m{role="instructions"}
          / ignoring (role) (cgroup:pmtop_events:rate5m{role="cycles"} > 0)
      - record: cgroup:pmtop_ghz:rate5m
        expr: sum without (role) (cgroup:pmtop_events:rate5m{role="cycles"}) / 1e9
      - record: cgroup:pmtop_cache_miss_ratio:rate5m
        expr: |
          cgroup:pmtop_events:rate5m{role="cache_misses"}
          / ignoring (role) (cgroup:pmtop_events:rate5m{role="cache_references"} > 0)
      - record: cgroup:pmtop_running_ratio:rate5m
        expr: |
          min by (job, instance, cgroup, name) (
            rate(pmtop_cgroup_running_seconds_total[5m]) / (rate(pmtop_cgroup_enabled_seconds_total[5m]) > 0))
  - name: pmtop-alerts
    rules:
      - alert: PmtopStale
        expr: time() - pmtop_timestamp_seconds > 300
        annotations:
          summary: pmtop has stopped updating its file on {{ $labels.instance }}.
      - alert: PmtopGone
        expr: |
          (max_over_time(pmtop_timestamp_seconds[1d]) unless pmtop_timestamp_seconds)
          and on (job, instance) up == 1
        for: 5m
        annotations:
          summary: pmtop no longer runs on {{ $labels.instance }}.
