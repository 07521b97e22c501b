"""Writes a batch of tasks into the queues of DBOS."""

import json
import time
from collections.abc import Collection
from typing import Any

import msgspec
from dbos import DBOSClient, EnqueueOptions
from sqlalchemy import Connection, text

from bot.server.queue import backlog
from bot.server.queue.lanes import INSTALLATION
from bot.server.queue.tasks import Task

# Stored with every job. A release that changed one of these three would strand the jobs of the release before.
APPLICATION = "manifest-review"
VERSION = "1"
WORKFLOW = "review"

# DBOS's client waits for two answers to each task. Its function takes no attributes, and lets a batch wait just once.
_ENQUEUE = text("""
SELECT dbos.enqueue_workflow(
    :workflow_name, :queue_name, ARRAY[CAST(:task AS json)], workflow_id => :workflow_id, app_version => :app_version,
    queue_partition_key => :queue_partition_key, delay_until_epoch_ms => :due, application_name => :application)""")
_ANNOTATE = text("""
UPDATE dbos.workflow_status SET attributes = CAST(:attributes AS jsonb)
WHERE workflow_uuid = :workflow_id AND attributes IS NULL""")


def enqueue(client: DBOSClient, transaction: Connection, batch: Collection[tuple[Task, float]]) -> None:
    """Each task comes with its delay."""
    lanes = backlog.lanes_for(transaction, [task.job for task, _ in batch])
    in_order = sorted(batch, key=lambda entry: entry[0].id)  # Against deadlocks.
    entries = [(_options(task, lanes.assign(task.job), delay), msgspec.to_builtins(task)) for task, delay in in_order]
    if transaction.dialect.name == "sqlite":
        for entry in entries:
            client.enqueue_in_transaction(transaction, *entry)
    else:
        rows = [_row(*entry) for entry in entries]
        transaction.execute(_ENQUEUE, rows)
        transaction.execute(_ANNOTATE, rows)


def _options(task: Task, lane: str, delay: float) -> EnqueueOptions:
    options: EnqueueOptions = {
        "workflow_name": WORKFLOW,
        "queue_name": lane,
        "app_version": VERSION,
        "workflow_id": task.id,
        "queue_partition_key": task.job.key,
        "attributes": {INSTALLATION: task.job.installation},
    }
    if delay:
        options["delay_seconds"] = delay
    return options


def _row(options: EnqueueOptions, task: object) -> dict[str, Any]:
    delay = options.get("delay_seconds")
    return {
        **options,
        "attributes": json.dumps(options["attributes"]),
        "task": json.dumps(task),
        "due": int((time.time() + delay) * 1000) if delay else None,
        "application": APPLICATION,
    }
