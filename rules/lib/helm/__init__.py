"""What a chart's files say of its values, without rendering: which it declares, reads and admits."""
