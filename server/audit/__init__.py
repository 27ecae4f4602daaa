"""What an auditor reads from the record: differences, impact, pictures, reports and exports."""
