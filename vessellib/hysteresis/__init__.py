"""The linear hysteresis classifier of Condurache and Aach (2006)."""
