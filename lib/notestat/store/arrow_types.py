"""The types that the driver's tables have in Parquet."""

import pyarrow as pa


def with_untyped_as_text(schema: pa.Schema) -> pa.Schema:
    """With no value to go by, Arrow gives a column of words no type."""
    fields = [field.with_type(pa.string()) if pa.types.is_null(field.type) else field for field in schema]
    return pa.schema(fields, schema.metadata)
