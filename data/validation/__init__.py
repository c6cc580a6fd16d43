"""The data report: row accounting and anomaly detection."""
