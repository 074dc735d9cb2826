// The shuffle in four steps. They only rearrange what the trace says that each reducer was given.

import { html } from "../common/dom.js";

/** From an iteration's columns: the pairs as sent, in buckets, as fetched, and merged. */
export function bucketColumns(columns) {
  const at = columns.findIndex(({ stage }) => stage === "shuffled");
  const [sent, shuffled] = [columns[at - 1], columns[at]];
  const pairs = shuffled.records.flatMap(([key, value, reducer, [source]], id) =>
    source === undefined
      ? []
      : [{ id, key, value, reducer, source, task: sent.records[source][2] }],
  );
  const bucketed = pairs.toSorted((a, b) => a.task - b.task || a.reducer - b.reducer);
  const fetched = pairs.toSorted((a, b) => a.reducer - b.reducer || a.task - b.task);
  const [inBucket, inFetched] = [bucketed, fetched].map(
    (list) => new Map(list.map((pair, n) => [pair.id, n])),
  );
  const from = (places, id) => (places.has(id) ? [places.get(id)] : []);
  return [
    {
      ...sent,
      crashed: [],
      title: "Sent",
      records: sent.records.map((r) => [...r.slice(0, 3), []]),
    },
    {
      ...sent,
      crashed: [],
      stage: "bucketed",
      title: "Buckets",
      records: bucketed.map((p) => [
        p.key,
        p.value,
        p.task,
        [p.source],
        `bucket for reducer ${p.reducer}:`,
      ]),
    },
    {
      ...shuffled,
      stage: "fetched",
      title: "Fetch",
      records: fetched.map((p) => [
        p.key,
        p.value,
        p.reducer,
        from(inBucket, p.id),
        `from map task ${p.task}:`,
      ]),
    },
    {
      ...shuffled,
      title: "Merge",
      records: shuffled.records.map((record, id) => [...record.slice(0, 3), from(inFetched, id)]),
    },
  ];
}

export const BUCKET_STORIES = [
  [
    "These are the pairs that each map task has to send.",
    " Select one to see which reducer gets it.",
  ],
  [
    "Each map task sorts its pairs into a bucket for each reducer.",
    " The key alone decides the bucket.",
  ],
  [
    "Each reducer fetches its bucket from every map task.",
    " Only here do pairs cross the network.",
  ],
  ["Each reducer merges its buckets into one group for each key,", " in key order."],
];

/** For each column, the records that have the chosen row's key. */
export function pairsOfKey(columns, { row }) {
  const ids = (records) => [...records.keys()].filter((id) => records[id][0] === row.key);
  return columns.map(({ records }) => new Set(ids(records)));
}

/** Why the chosen key goes to its reducer. `merged` is the last column. */
export function route(merged, key) {
  const id = merged.records.findIndex(([other]) => other === key);
  const name = html("b", {}, key);
  if (id < 0) return [name, " is not in the sample that was traced."];
  const [reducer, reducers] = [merged.records[id][2], Object.keys(merged.tasks).length];
  const result = html("b", {}, `reducer ${reducer}`);
  const hash = merged.hashes?.[id];
  if (typeof hash !== "number") return ["The job's partitioner sends ", name, " to ", result, "."];
  const sum = ` is ${hash}, and ${hash} mod ${reducers} = ${reducer}. So every map task sends it to `;
  return ["The hash of ", name, sum, result, "."];
}
