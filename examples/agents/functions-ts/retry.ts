import { setTimeout as sleep } from "node:timers/promises";

/** Tries up to three times, unless it is denied. A write that timed out may have happened, so it needs a key. */
export async function withRetries<T>(action: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await action();
    } catch (error) {
      const { code, retryAfter = 0 } = error as { code?: string; retryAfter?: number };
      if (code === "EACCES" || attempt === 3) throw error;
      await sleep(retryAfter * 1000);
    }
  }
}
