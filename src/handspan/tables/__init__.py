"""What a table is made of, and writing it as CSV or Parquet."""
