// The half of the Cloudflare adapter that runs in workerd. Scripts come in, and their calls go out, over one WebSocket.
import { DynamicWorkerExecutor } from "@cloudflare/codemode";
import { messageOf } from "./errors.mjs";

export default {
  /**
   * @param {Request} _request
   * @param {{ LOADER: unknown, TIMEOUT: string }} env
   */
  fetch(_request, env) {
    const [client, socket] = Object.values(new WebSocketPair());
    socket.accept();
    const executor = new DynamicWorkerExecutor({ loader: env.LOADER, timeout: Number(env.TIMEOUT) });
    /** @type {Map<number, Settlers>} */
    const pending = new Map();
    /** @type {string[]} */
    let names = [];
    let lastId = 0;

    /** @param {FromWorker} message */
    const send = (message) => socket.send(JSON.stringify(message));

    /** @type {(name: string) => ToolFunction} */
    const forward = (name) => (args) =>
      new Promise((resolve, reject) => {
        const id = ++lastId;
        pending.set(id, { resolve, reject });
        send({ t: "call", id, name, args });
      });

    socket.addEventListener("message", async (event) => {
      /** @type {ToWorker} */
      const message = JSON.parse(event.data);
      const { id } = message;
      if (message.t === "ret") {
        const call = pending.get(id);
        pending.delete(id);
        if (message.error === undefined) call?.resolve(message.value);
        else call?.reject(new Error(message.error));
        return;
      }
      if (message.names) names = message.names;
      const fns = Object.fromEntries(names.map((name) => [name, forward(name)]));
      try {
        send({ t: "done", id, out: await executor.execute(message.code, [{ name: "codemode", fns }]) });
      } catch (error) {
        send({ t: "done", id, out: { error: messageOf(error) } });
      }
    });
    return new Response(null, /** @type {ResponseInit} */ ({ status: 101, webSocket: client }));
  },
};
