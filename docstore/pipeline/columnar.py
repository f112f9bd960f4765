def group_on_columns(context, filter, spec):
    return None
