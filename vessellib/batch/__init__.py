"""Operations on many files: segmenting, measuring, evaluating and the report."""
