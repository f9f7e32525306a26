"""The subprocess that executes one notebook. Arguments: INPUT OUTPUT PARAMETERS_JSON.

Unlike papermill's own command, it reaches the kernel through Unix sockets in a private
directory, where other users of the computer cannot read the outputs.
"""

import json
import os
import sys
from tempfile import TemporaryDirectory

import papermill
from traitlets.config import Config


def main(input_path: str, output_path: str, parameters_json: str) -> None:
    """Execute the notebook. A cell's error is the last line of standard error."""
    with TemporaryDirectory() as socket_directory:
        config = Config()
        if os.name == "posix":
            config.KernelManager.transport = "ipc"
            config.KernelManager.ip = f"{socket_directory}/kernel"
        try:
            papermill.execute_notebook(
                input_path,
                output_path,
                json.loads(parameters_json),
                kernel_name="python3",
                progress_bar=False,
                config=config,
                shutdown_kernel="immediate",
            )
        except papermill.PapermillExecutionError as error:
            message = " ".join(error.evalue.split())
            sys.exit(f"\ncell {error.exec_count}: {error.ename}: {message}")


if __name__ == "__main__":
    main(*sys.argv[1:])
