"""Moving data between Spark, the kernels and the driver."""
