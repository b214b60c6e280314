import { formatCents, type Customer } from "./payments.js";

export interface InvoiceLine {
  description: string;
  quantity: number;
  unitCents: number;
}

export function invoiceTotal(lines: InvoiceLine[]): number {
  return lines.reduce((total, line) => total + line.quantity * line.unitCents, 0);
}

export function renderInvoice(customer: Customer, lines: InvoiceLine[]): string {
  const rows = lines.map(
    (line) => `${line.quantity} x ${line.description}: ${formatCents(line.quantity * line.unitCents, customer.currency)}`,
  );
  const total = formatCents(invoiceTotal(lines), customer.currency);
  return [`Invoice for ${customer.email}`, ...rows, `Total: ${total}`].join("\n");
}
