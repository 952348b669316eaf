"""Compiles the wire contract into the package wakeline.v1."""

from pathlib import Path

import grpc_tools
from google.protobuf import __version__ as protobuf_version
from grpc_tools import protoc
from setuptools import setup

included = ["-Iproto", f"-I{Path(grpc_tools.__file__).parent / '_proto'}"]
contracts = [str(path) for path in Path("proto").glob("wakeline/v1/*.proto")]
if protoc.main(["protoc", *included, "--python_out=src", "--pyi_out=src", *contracts]) != 0:
    raise SystemExit("the wire contract does not compile")
Path("src/wakeline/v1/__init__.py").touch()

# Compiled messages refuse a protobuf that is older than their compiler.
setup(install_requires=["numpy>=1.24", "pyzmq>=24", "mcap>=1.2", f"protobuf>={protobuf_version}"])
