// Host directories and volumes: their checks, and their form for bridge/sessions.cpp.
import * as check from "./checks.js";
import type { MessageWriter } from "./messages.js";
import type { BashOptions, Mount, Volume, VolumeMount } from "./types.js";

const MODES = ["overlay", "ro", "rw"];

const hostPath = check.is("a path", (value) => typeof value === "string" && /^[^\0]+$/.test(value));
const place = { path: check.word, mode: check.oneOf(...MODES) };
const volumeObject = check.shape<Volume>(
  { file: hostPath, container: check.word, warm: check.oneOf("none", "names", "contents"), cacheBytes: check.whole },
  "file",
);

export const checkVolume: check.Check = (value, name) => {
  (typeof value === "string" ? hostPath : volumeObject)(value, name);
};

const directoryMount = check.shape<Mount>({ ...place, hostPath }, "path", "hostPath");
const volumeMount = check.shape<VolumeMount>({ ...place, volume: checkVolume }, "path", "volume");

export const checkMount: check.Check = (value, name) => {
  if (typeof value === "string") check.word(value, name);
  else (typeof value === "object" && value && "volume" in value ? volumeMount : directoryMount)(value, name);
};

function writeVolume(out: MessageWriter, volume: Volume | string): MessageWriter {
  if (typeof volume === "string") return out.optionalBytes(volume);
  return out
    .flag(false)
    .bytes(volume.file)
    .optionalBytes(volume.container)
    .optionalBytes(volume.warm)
    .optional(volume.cacheBytes, (size) => out.number(size));
}

/** Without a path, a volume is the home directory. */
function writeMount(out: MessageWriter, given: string | Mount | (Omit<VolumeMount, "path"> & { path?: string })) {
  if (typeof given === "string") return out.optionalBytes(given);
  const isVolume = "volume" in given;
  const mode = given.mode ?? (isVolume ? "rw" : "overlay");
  out.flag(false).optionalBytes(given.path).integer(MODES.indexOf(mode)).flag(isVolume);
  return isVolume ? writeVolume(out, given.volume) : out.bytes(given.hostPath);
}

/** The home directory comes first, since other mounts may be inside it. */
export function writeMounts(out: MessageWriter, { volume, mounts = [] }: BashOptions): MessageWriter {
  return out.list(volume === undefined ? mounts : [{ volume }, ...mounts], (each) => writeMount(out, each));
}
