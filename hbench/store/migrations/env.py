"""Runs the migrations inside the transaction that the store has opened.

A migration imports nothing from hbench: it must read and write the forms of its own day.
"""

from alembic import context

from hbench.store.schema import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
context.run_migrations()
