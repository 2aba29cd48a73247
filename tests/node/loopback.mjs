// For `node --import`: binds every TCP server of the program to 127.0.0.1, whatever it asks for, and
// prints each one's URL if SAY_URL is set. `listen` itself would become asynchronous with a host,
// and callers read the port at once.
import net from "node:net";

const bind = net.Server.prototype._listen2;
if (!bind) throw new Error("this Node has no _listen2, so servers cannot be kept to loopback");

net.Server.prototype._listen2 = function (address, port, family, ...rest) {
  if (family === -1) return bind.call(this, address, port, family, ...rest);
  bind.call(this, "127.0.0.1", port, 4, ...rest);
  if (process.env.SAY_URL) console.log(`Listening on http://127.0.0.1:${this.address().port}`);
};
