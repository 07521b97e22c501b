"""The App's own table, beside those of DBOS, and transactions that take turns across processes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import sqlalchemy
from sqlalchemy import JSON, BigInteger, Column, Connection, Double, Engine, Index, MetaData, Table, Text, func, select

_LOCKS = 0x6D72  # Sets our advisory locks apart from those of others.
_TABLES = MetaData(schema="dbos")

WRITES = Table(
    "manifest_review_writes",
    _TABLES,
    Column("installation", BigInteger, nullable=False),
    Column("at", Double, nullable=False),
    Index("manifest_review_writes_by_installation", "installation", "at"),
)
# DBOS creates and writes this one.
JOBS = Table(
    "workflow_status",
    MetaData(schema=_TABLES.schema),
    Column("status", Text),
    Column("queue_name", Text),
    Column("queue_partition_key", Text),
    Column("attributes", JSON),
)


def connect(url: str) -> Engine:
    engine = sqlalchemy.create_engine(re.sub(r"^postgres\w*:", "postgresql+psycopg:", url), pool_pre_ping=True)
    if engine.dialect.name == "sqlite":
        engine.update_execution_options(schema_translate_map={_TABLES.schema: None})
    return engine


def migrate(engine: Engine) -> None:
    """Adds what a database of an earlier release lacks."""
    with in_turn(engine) as transaction:
        _TABLES.create_all(transaction)


@contextmanager
def in_turn(engine: Engine, topic: int = 0) -> Iterator[Connection]:
    """No other transaction on the topic runs meanwhile."""
    with engine.begin() as transaction:
        if engine.dialect.name == "sqlite":
            transaction.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            # A process that froze here would stop all others.
            limit = func.set_config("idle_in_transaction_session_timeout", "5s", True)
            transaction.execute(select(limit, func.pg_advisory_xact_lock(_LOCKS << 32 | topic % 2**32)))
        yield transaction
