/** What the Trends page asks the server, as the address has it, and what comes back. */
import { fieldsOf, fragmentOf, parsePlace } from "../core/route.js";
import { viewAround } from "../frames/columns.js";

/**
 * @typedef {{ by: string, where: string[], zone: string }} Question Empty text is the default.
 * @typedef {{ pending: number, keys: { key: string, values: string[] }[], zones: string[] }} Choices
 * @typedef {{ kind: string, text: string, count: number, excess_ns: number }} Cause
 * @typedef {{ session: string, frame: number, start_ns: number, duration_ns: number }} Worst
 *
 * @typedef {object} Group
 * @property {string | null} value
 * @property {number} recordings
 * @property {string} first_started
 * @property {number} frames
 * @property {number | null} p50_ns
 * @property {number | null} p90_ns
 * @property {number | null} p99_ns
 * @property {number | null} hitches_per_minute
 * @property {Cause[]} causes
 * @property {Worst | null} worst
 * @property {{ per_frame_ns: number | null, mean_ns: number | null, median_p99_ns: number } | null} zone
 *
 * @typedef {object} Trend
 * @property {string} by
 * @property {string | null} zone
 * @property {number} summaries
 * @property {number} recordings
 * @property {number} pending
 * @property {Group[]} groups
 * @property {number} groups_left_out
 * @property {Cause[]} causes
 * @property {boolean} causes_estimated
 */

export const TRENDS_LINK = "#page=trends";

/** @param {string} hash */
export const isTrends = (hash) => fieldsOf(hash).get("page") === "trends";

/**
 * @param {string} hash
 * @returns {Question}
 */
export function parseQuestion(hash) {
  const fields = fieldsOf(hash);
  return {
    by: fields.get("by") ?? "",
    where: fields.getAll("where"),
    zone: fields.get("zone") ?? "",
  };
}

/**
 * The same for the address and for the request.
 * @param {Question} question
 * @param {string} first
 */
export const optionsOf = ({ by, where, zone }, first) =>
  [["by", by], ...where.map((filter) => ["where", filter]), ["zone", zone]]
    .filter(([, value]) => value)
    .reduce((text, [key, value]) => `${text}&${key}=${encodeURIComponent(value)}`, first);

/** @param {Choices} choices */
export const usualKey = ({ keys }) => (keys.some(({ key }) => key === "build") ? "build" : "day");

/** @param {Group} group */
export const nameOf = (group) => group.value ?? "(none)";

/**
 * A hitch in some hours of play must not read as none.
 * @param {number | null} rate
 */
export function formatRate(rate) {
  if (!rate) return rate === null ? "–" : "0";
  return rate.toFixed([100, 10, 0.1, 0.01].filter((least) => rate < least).length);
}

/** @param {Worst} worst */
export const linkToWorst = ({ session, frame, start_ns, duration_ns }) =>
  fragmentOf(session, {
    ...parsePlace(""),
    frame,
    tab: "frame",
    view: viewAround(start_ns, duration_ns),
  });
