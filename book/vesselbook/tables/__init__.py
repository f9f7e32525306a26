"""Tables of scores, as DataFrames: computed live, or read from recorded results."""
