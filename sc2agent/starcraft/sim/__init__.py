"""The simulator: one small engine, with units as data and a short rule set per map."""
