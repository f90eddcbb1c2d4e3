// The browser's microphone as the source. One tab holds it, and another takes over if that closes.
import { say } from "./words.js";

const TAB = crypto.randomUUID();
// So many fit in one request at any rate.
const MOST_PIECES = 8;
let wanted = null;

/** Ask now, so that a refusal is known before the watcher starts. */
export async function askPermission() {
  release(await open());
}

/** While it is not wanted, the microphone is closed. `failed` gets a sentence for the user. */
export function setWanted(isWanted, failed, waitsForClick) {
  if (isWanted === Boolean(wanted)) return;
  wanted?.abort();
  wanted = isWanted ? new AbortController() : null;
  if (!wanted) return;
  const { signal } = wanted;
  navigator.locks
    .request("microphone", { signal }, () => capture(signal, waitsForClick))
    .catch((error) => signal.aborted || failed(error.message));
}

async function open() {
  try {
    // Echo cancelling stays on, so that the other side of a call is not taken for the user.
    return await navigator.mediaDevices.getUserMedia({ audio: { channelCount: 1, noiseSuppression: false } });
  } catch (error) {
    throw new Error(say("noMicrophone", error.message));
  }
}

const release = (stream) => stream.getTracks().forEach((track) => track.stop());

async function capture(signal, waitsForClick) {
  const stream = await open();
  const context = new AudioContext();
  try {
    await context.audioWorklet.addModule("capture.js");
    const node = new AudioWorkletNode(context, "capture", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
    context.createMediaStreamSource(stream).connect(node);
    node.port.onmessage = sender(context.sampleRate);
    // After a reload, some browsers keep sound suspended until the user acts.
    context.onstatechange = () => waitsForClick(context.state === "suspended");
    context.onstatechange();
    addEventListener("click", () => context.resume(), { signal });
    await new Promise((resolve, reject) => {
      if (signal.aborted) resolve();
      signal.onabort = resolve;
      stream.getTracks()[0].onended = () => reject(new Error(say("unplugged")));
    });
  } finally {
    release(stream);
    await context.close();
  }
}

/** One request at a time, so that the pieces arrive in order. */
function sender(rate) {
  const waiting = [];
  let isSending = false;
  return async ({ data }) => {
    waiting.push(data);
    if (isSending) return;
    isSending = true;
    while (waiting.length) {
      const body = new Blob(waiting.splice(0, MOST_PIECES));
      const sent = await fetch(`audio?rate=${rate}&tab=${TAB}`, { method: "POST", body }).catch(() => null);
      if (!sent) waiting.length = 0;
    }
    isSending = false;
  };
}
