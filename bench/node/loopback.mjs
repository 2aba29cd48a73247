// Preloaded into a bridge. Whatever address it asks for, it gets a free port on loopback, which is
// announced as mcpkeep does.
import net from "node:net";

const listen = net.Server.prototype.listen;

net.Server.prototype.listen = function (...given) {
  this.once("listening", () => console.log(`Listening on http://127.0.0.1:${this.address().port}`));
  return listen.call(this, 0, "127.0.0.1", ...given.filter((each) => typeof each === "function"));
};
console.info = () => {};
