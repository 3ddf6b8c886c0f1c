/** For a test that takes several seconds. `npm run test:slow` runs these, and `npm test` the others. */
export const SLOW = { tags: ["slow"] };
