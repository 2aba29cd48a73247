"""A server written with the official Python SDK."""

import os

from mcp.server.fastmcp import FastMCP
from pydantic import BaseModel

server = FastMCP("python", instructions="Divide only by numbers that are not zero.")


class Division(BaseModel):
    quotient: int
    remainder: int


@server.tool()
def divide(dividend: int, divisor: int) -> Division:
    """Divides two whole numbers."""
    return Division(quotient=dividend // divisor, remainder=dividend % divisor)


@server.tool(structured_output=False)
def pid() -> str:
    """Tells which process answers."""
    return f"value={os.getpid()}"


@server.tool(structured_output=False)
def variable(name: str) -> str:
    """Tells the value of an environment variable."""
    return f"value={os.environ.get(name, 'unset')}"


server.run()
