"""A Prefect server on an inherited socket, which ends when the process that started it does."""

import gc
import os
import shutil
import socket
import sys
import threading
from pathlib import Path


def _end_with_parent(scratch: Path | None) -> None:
    # The pipe closes however the parent ends, `kill -9` included.
    os.read(sys.stdin.fileno(), 1)
    if scratch is not None:
        shutil.rmtree(scratch, ignore_errors=True)
    os._exit(0)


def _create_tables(database: Path) -> None:
    """Straight from Prefect's models: replaying its migrations would take longer than many runs."""
    from prefect.server.database import provide_database_interface
    from sqlalchemy import create_engine
    from sqlalchemy.schema import CreateIndex, CreateTable

    engine = create_engine(f"sqlite:///{database}")
    with engine.begin() as connection:
        connection.exec_driver_sql("PRAGMA synchronous = OFF")
        for table in provide_database_interface().Base.metadata.tables.values():
            connection.execute(CreateTable(table))
            for index in table.indexes:
                if index.unique:  # its upserts need these; the rest only speed up a large database
                    connection.execute(CreateIndex(index, if_not_exists=True))
    engine.dispose()


def main(descriptor: int, temporary: bool) -> None:
    home = Path(os.environ["PREFECT_HOME"])
    scratch = home if temporary else None
    threading.Thread(target=_end_with_parent, args=(scratch,), daemon=True).start()
    gc.disable()  # starting up makes a million objects and no garbage
    if temporary:
        _create_tables(home / "prefect.db")
    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=temporary)
    gc.freeze()
    gc.enable()
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on"))
    server.run(sockets=[socket.socket(fileno=descriptor)])


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2] == "temporary")
