// The build calls these by a name of their own, which a minifier can shorten.

const { abs, max, min, round, sqrt } = Math;

export { abs as "Math.abs", max as "Math.max", min as "Math.min", round as "Math.round", sqrt as "Math.sqrt" };
